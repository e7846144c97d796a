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
