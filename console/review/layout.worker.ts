import { graphlib, layout } from '@dagrejs/dagre'

// Laying out hundreds of resources takes seconds, during which the page has to stay usable.

export interface LayoutRequest {
  readonly count: number
  readonly edges: readonly (readonly [from: number, to: number])[]
  readonly size: { readonly width: number; readonly height: number }
  readonly direction: 'LR' | 'TB'
}

addEventListener('message', ({ data: { count, edges, size, direction } }: MessageEvent<LayoutRequest>) => {
  const graph = new graphlib.Graph().setGraph({ rankdir: direction, align: 'UL', nodesep: 18, ranksep: 44, edgesep: 0 })
  const nodes = Array.from({ length: count }, () => ({ ...size, x: 0, y: 0 }))
  for (const [n, node] of nodes.entries()) graph.setNode(`${n}`, node)
  for (const [from, to] of edges) graph.setEdge(`${from}`, `${to}`, {})
  layout(graph)
  postMessage(nodes.map(({ x, y }) => ({ x: x - size.width / 2, y: y - size.height / 2 })))
})
