import type { XYPosition } from '@xyflow/react'
import { useEffect, useState } from 'react'
import type { GraphResource } from '../../src/facade/review.ts'
import type { LayoutRequest } from './layout.worker.ts'
// oxlint-disable-next-line import/default -- Vite makes the constructor.
import LayoutWorker from './layout.worker.ts?worker&inline'

export const NODE_SIZE = { width: 208, height: 70 }

export interface Layout {
  readonly direction: LayoutRequest['direction']
  readonly edges: LayoutRequest['edges']
  readonly positions: readonly XYPosition[]
}

/** Where each of the resources goes. `undefined` until that has been worked out. */
export function useLayout(resources: readonly GraphResource[]): Layout | 'failed' | undefined {
  const [last, setLast] = useState<{ resources: typeof resources; layout: Layout | 'failed' }>()
  useEffect(() => {
    const numbers = new Map(resources.map(({ logicalId }, n) => [logicalId, n]))
    const edges = resources.flatMap(({ needs }, to) =>
      [...new Set(needs)].flatMap((need) => numbers.get(need) ?? []).map((from) => [from, to] as const),
    )
    const direction = innerWidth < 720 ? 'TB' : 'LR'
    const worker = new LayoutWorker()
    worker.onmessage = ({ data: positions }) => setLast({ resources, layout: { direction, edges, positions } })
    worker.onerror = () => setLast({ resources, layout: 'failed' })
    worker.postMessage({ count: resources.length, edges, size: NODE_SIZE, direction } satisfies LayoutRequest)
    return () => worker.terminate()
  }, [resources])
  return last?.resources === resources ? last.layout : undefined
}
