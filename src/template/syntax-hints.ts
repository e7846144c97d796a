// What people paste or type by mistake, for which a parser's own message does not name the cause.

const SLIPS: readonly (readonly [pattern: RegExp, cause: string])[] = [
  [/^\s*```/, 'this line is a Markdown code fence; remove it and the closing one'],
  [/^\s*(\/\/|\/\*)/, 'this line is a comment of a kind that neither JSON nor YAML has; remove it'],
  [/^(<{7}|>{7}) /, 'this line is left from a merge conflict'],
  [/^[\s-]*\u00a0|^[^"'#]*:\u00a0/, 'this line has a no-break space where a plain space belongs'],
]

/** The first such slip up to the line at which parsing failed. */
export function slipIn(text: string, failedAt: number): { line: number; cause: string } | undefined {
  for (const [index, line] of text.split(/\r\n?|\n/, failedAt).entries()) {
    const cause = SLIPS.find(([pattern]) => pattern.test(line))?.[1]
    // Inside a block of text such a line is harmless, so only one near the failure or at the margin is blamed.
    if (cause && (failedAt - index <= 3 || /^\S/.test(line))) return { line: index + 1, cause }
  }
  return undefined
}
