/** Matches a whole text by a pattern in Java's or Python's manner, where flags may lead and POSIX classes have names. */
export function wholeMatch(pattern: string): RegExp {
  const [, flags = '', body = ''] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? []
  const classes: Record<string, string> = {
    Alnum: 'A-Za-z0-9',
    Alpha: 'A-Za-z',
    Digit: '0-9',
    Lower: 'a-z',
    Upper: 'A-Z',
    Graph: '!-~',
    Print: ' -~',
    Punct: '!-\\/:-@\\[-`{-~',
    XDigit: '0-9A-Fa-f',
    Space: '\\s',
    Blank: ' \\t',
  }
  let inClass = false
  const source = body.replace(/\\p\{(\w+)\}|\\.|[[\]]/gs, (token, name: string | undefined) => {
    if (token === '[' || token === ']') inClass = token === '['
    const members = name === undefined ? undefined : classes[name]
    if (members !== undefined) return inClass ? members : `[${members}]`
    if (token === '\\A') return '^'
    if (token === '\\Z' || token === '\\z') return '$'
    // In Unicode mode only syntax characters may be escaped.
    return /^\\[^\w^$\\.*+?()[\]{}|/]$/.test(token) ? `\\u${token.charCodeAt(1).toString(16).padStart(4, '0')}` : token
  })
  return new RegExp(`^(?:${source})$`, /\\[pP]\{/.test(source) ? `${flags}u` : flags)
}

/** `*` is any text and `?` any character. Linear backtracking, so no pattern is slow. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let [p, t, star, resume] = [0, 0, -1, 0]
  while (t < text.length) {
    if (pattern[p] === '*') [star, resume] = [p++, t]
    else if (pattern[p] === '?' || pattern[p] === text[t]) [p, t] = [p + 1, t + 1]
    else if (star < 0) return false
    else [p, t] = [star + 1, ++resume]
  }
  return /^\**$/.test(pattern.slice(p))
}
