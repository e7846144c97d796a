import { distance } from 'fastest-levenshtein'

/** " Did you mean X?" for the candidate nearest to a misspelt name, or nothing when none is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  let best: string | undefined
  let shortest = Math.max(2, Math.floor(name.length / 3)) + 1
  for (const candidate of candidates) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase())
    if (edits < shortest) [best, shortest] = [candidate, edits]
  }
  return best === undefined ? '' : ` Did you mean ${best}?`
}
