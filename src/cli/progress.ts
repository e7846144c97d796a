import type { StackEvent } from '../model/state.ts'
import { duration, err, oneLine, type Stream, statusStyle } from './terminal.ts'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const MOST_SHOWN = 8
const FRAME_MS = 80

export function eventLine(event: StackEvent, { paint }: Stream, withDate = false): string {
  const { time, status, path, stackName, reason, interruptedMs } = event
  const stamp = withDate ? new Date(time).toISOString() : new Date(time).toTimeString().slice(0, 8)
  const details = [
    reason && oneLine(reason),
    interruptedMs !== undefined && `interrupted for ${duration(interruptedMs)}`,
  ]
    .filter(Boolean)
    .join('; ')
  const subject = oneLine(path || stackName)
  const parts = [
    paint('dim', stamp),
    paint(statusStyle(status), status.padEnd(18)),
    event.logicalId === undefined ? paint('bold', subject) : subject,
  ]
  return [...parts, ...(details ? [paint(status.endsWith('_FAILED') ? 'red' : 'dim', details)] : [])].join('  ')
}

export interface Progress {
  show(event: StackEvent): void
  say(text: string): void
  end(): void
}

/** In a pipe: a line for each event, written once a turn. */
function plainProgress(): Progress {
  const lines: string[] = []
  const flush = () => err.print(lines.splice(0))
  const say = (line: string) => {
    if (lines.push(line) === 1) setImmediate(flush)
  }
  return { show: (event) => say(eventLine(event, err)), say, end: flush }
}

/** On a terminal: what has ended scrolls by, and what is under way stays below it. */
async function liveProgress(): Promise<Progress> {
  const { createLogUpdate } = await import('log-update')
  const live = createLogUpdate(err.raw)
  const active = new Map<string, StackEvent>()
  const ended: string[] = []
  let frame = 0

  function draw(): void {
    if (ended.length > 0) {
      live.clear()
      err.print(ended.splice(0))
    }
    const spinner = err.paint('cyan', SPINNER[frame++ % SPINNER.length] ?? '')
    const lines = [...active.values()].slice(0, MOST_SHOWN).map(({ path, status, effect, time }) => {
      const doing =
        effect === 'replacement'
          ? 'replacing'
          : effect === 'some-interruption'
            ? 'interrupted'
            : status.replace(/E?_IN_PROGRESS$/, 'ing').toLowerCase()
      return `${spinner} ${oneLine(path)}  ${err.paint(effect === 'some-interruption' ? 'yellow' : 'dim', `${doing}, ${duration(Date.now() - time)}`)}`
    })
    if (active.size > MOST_SHOWN) lines.push(err.paint('dim', `  and ${active.size - MOST_SHOWN} more`))
    if (lines.length > 0) live(lines.join('\n'))
    else live.clear()
  }

  const timer = setInterval(draw, FRAME_MS)
  return {
    show(event) {
      const { logicalId, path, status, reason, properties } = event
      const isUnderWay = logicalId !== undefined && status.endsWith('_IN_PROGRESS')
      const isReport = isUnderWay && active.has(path) && reason !== undefined && !properties
      if (!isUnderWay || isReport) ended.push(eventLine(event, err))
      if (!isUnderWay && logicalId !== undefined) active.delete(path)
      else if (isUnderWay && !active.has(path)) active.set(path, event)
    },
    say: (text) => void ended.push(text),
    end() {
      clearInterval(timer)
      active.clear()
      draw()
      live.done()
    },
  }
}

export async function startProgress(): Promise<Progress> {
  return err.isTerminal ? liveProgress() : plainProgress()
}
