import { readFileSync } from 'node:fs'

export const ASSET_TYPES = { 'console.js': 'text/javascript', 'console.css': 'text/css' }

export function readAsset(name: keyof typeof ASSET_TYPES): string {
  return readFileSync(new URL(import.meta.resolve(`#console/${name}`)), 'utf8')
}

/** Nothing is allowed but the given sources. The graph is laid out by a worker that the script makes from itself. */
export function contentPolicy(sources: { script: string; style: string; connect: string }): string {
  return [
    "default-src 'none'",
    `script-src ${sources.script}`,
    `style-src ${sources.style}`,
    `connect-src ${sources.connect}`,
    'worker-src blob:',
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ')
}

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="5.5" fill="none" stroke="#c2571b" stroke-width="3"/></svg>',
)

export function page(head: string, body = ''): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>anneal</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
${head}
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="root"></div>
${body}
</body>
</html>`
}
