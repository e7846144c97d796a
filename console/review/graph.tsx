import {
  Controls,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react'
import { type ReactNode, useEffect, useMemo, useState } from 'react'
import type { GraphResource } from '../../src/facade/review.ts'
import type { Change } from '../../src/plan/plan.ts'
import { Effect, kindOf } from './effect.tsx'
import { type Layout, NODE_SIZE, useLayout } from './layout.ts'
import { neighbourhood } from './neighbourhood.ts'

interface GraphProps {
  readonly resources: readonly GraphResource[]
  readonly changes: ReadonlyMap<string, Change>
  readonly selected: string
  onSelect(logicalId: string): void
}

type ResourceNode = Node<{ resource: GraphResource; change?: Change; isSelected: boolean; select(): void }>

/** More than these cannot be read, and take long to lay out. */
const MOST_NODES = { near: 40, all: 500 }
const LEGIBLE_ZOOM = 0.72

function Box({ data, sourcePosition = Position.Right, targetPosition = Position.Left }: NodeProps<ResourceNode>) {
  const { resource, change, isSelected, select } = data
  return (
    <>
      <Handle type="target" position={targetPosition} isConnectable={false} />
      <button
        type="button"
        className={`node ${kindOf(change)}${change?.certain === false ? ' possible' : ''}`}
        aria-pressed={isSelected}
        title={resource.logicalId}
        onClick={select}
        onKeyUp={({ key }) => key === 'Tab' && select()}
      >
        <strong>{resource.logicalId}</strong>
        <span className="soft">{resource.type}</span>
        <Effect change={change} />
      </button>
      <Handle type="source" position={sourcePosition} isConnectable={false} />
    </>
  )
}

const NODE_TYPES = { default: Box }

/** Shows all of the graph while that is legible, and else the part around the selected resource. */
function Camera({ width, height, focus }: { width: number; height: number; focus?: { x: number; y: number } }): null {
  const { setViewport } = useReactFlow()
  const [roomX, roomY] = [useViewportStore((state) => state.width), useViewportStore((state) => state.height)]
  useEffect(() => {
    const margin = 20
    const zoom = Math.max(LEGIBLE_ZOOM, Math.min(1, (roomX - 2 * margin) / width, (roomY - 2 * margin) / height))
    const offset = (room: number, size: number, centre: number) =>
      size * zoom <= room
        ? (room - size * zoom) / 2
        : Math.max(room - size * zoom - margin, Math.min(margin, room / 2 - centre * zoom))
    void setViewport({
      zoom,
      x: offset(roomX, width, (focus?.x ?? 0) + NODE_SIZE.width / 2),
      y: offset(roomY, height, (focus?.y ?? 0) + NODE_SIZE.height / 2),
    })
  }, [setViewport, roomX, roomY, width, height, focus])
  return null
}

function Drawing({ resources, changes, selected, onSelect, layout }: GraphProps & { layout: Layout }): ReactNode {
  const { positions, direction } = layout
  const nodes = resources.map(
    (resource, n): ResourceNode => ({
      ...NODE_SIZE,
      id: `${n}`,
      position: positions[n] ?? { x: 0, y: 0 },
      sourcePosition: direction === 'LR' ? Position.Right : Position.Bottom,
      targetPosition: direction === 'LR' ? Position.Left : Position.Top,
      data: {
        resource,
        change: changes.get(resource.logicalId),
        isSelected: resource.logicalId === selected,
        select: () => onSelect(resource.logicalId),
      },
    }),
  )
  const chosen = nodes.findIndex(({ data }) => data.isSelected)
  const edges = layout.edges.map(([from, to]) => ({
    id: `${from}-${to}`,
    source: `${from}`,
    target: `${to}`,
    className: from === chosen || to === chosen ? 'near' : undefined,
    markerEnd: { type: MarkerType.ArrowClosed, color: 'var(--soft)' },
  }))
  const width = Math.max(...positions.map(({ x }) => x)) + NODE_SIZE.width
  const height = Math.max(...positions.map(({ y }) => y)) + NODE_SIZE.height
  return (
    <div className="canvas" style={{ height: height + 96 }}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        minZoom={0.05}
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnScroll={false}
        zoomOnDoubleClick={false}
        preventScrolling={false}
        proOptions={{ hideAttribution: true }}
      >
        <Camera width={width} height={height} focus={positions[chosen]} />
        <Controls showInteractive={false} position="bottom-right" orientation="horizontal" />
      </ReactFlow>
    </div>
  )
}

export function Graph(props: GraphProps): ReactNode {
  const { resources, changes, selected } = props
  const [isWhole, setWhole] = useState(false)
  const near = useMemo(() => neighbourhood(resources, changes.keys()), [resources, changes])
  const wanted = useMemo(
    () => (isWhole ? [...new Set([...near, ...resources.map(({ logicalId }) => logicalId)])] : near),
    [isWhole, near, resources],
  )
  const room = isWhole ? MOST_NODES.all : MOST_NODES.near
  const outsider = wanted.slice(0, room).includes(selected) ? undefined : selected
  const drawn = useMemo(() => {
    const first = outsider === undefined ? [] : neighbourhood(resources, [outsider])
    const ids = new Set([...new Set([...first, ...wanted])].slice(0, room))
    return resources.filter(({ logicalId }) => ids.has(logicalId))
  }, [resources, wanted, room, outsider])
  const layout = useLayout(drawn)
  return (
    <section className="card" aria-label="Dependencies">
      <header>
        <h2>
          Dependencies{' '}
          {drawn.length < resources.length && (
            <span className="soft">
              {drawn.length} of {resources.length.toLocaleString()} resources
              {wanted.length > room && ', gravest first'}
            </span>
          )}
        </h2>
        {Math.min(near.length, MOST_NODES.near) < resources.length && (
          <label className="tick">
            <input type="checkbox" checked={isWhole} onChange={({ target }) => setWhole(target.checked)} />
            {resources.length > MOST_NODES.all ? `Show up to ${MOST_NODES.all}` : 'Show all'}
          </label>
        )}
      </header>
      {typeof layout === 'object' ? (
        <Drawing {...props} resources={drawn} layout={layout} />
      ) : (
        <p className="canvas waiting soft">
          {layout ? 'The graph could not be drawn. The list has every change.' : 'Laying out…'}
        </p>
      )}
    </section>
  )
}
