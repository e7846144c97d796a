import type { DriftReport, ResourceDrift } from '../../facade/drift.ts'
import { abridge } from '../../plan/wording.ts'
import { withAnneal } from '../session.ts'
import { oneLine, out, safe } from '../terminal.ts'
import { carryOut, type DeployOptions } from './deploy.ts'

function linesOf({ logicalId, type, status, reason, differences }: ResourceDrift): string[] {
  const details = differences.map(({ path, expected, actual }) => {
    const [wanted, found] = abridge(expected, actual, 50).map(safe)
    return `${oneLine(path)}: is ${out.paint('bold', found ?? '')}, should be ${wanted}`
  })
  const head = `${out.paint(status === 'modified' ? 'yellow' : 'red', status.padEnd(8))}  ${out.paint('bold', oneLine(logicalId))}  ${out.paint('dim', oneLine(type))}`
  return [head, ...[...details, ...(reason ? [oneLine(reason)] : [])].map((line) => `    ${line}`), '']
}

function reportText({ stack, resources, drifted, notes }: DriftReport): string[] {
  const listed = resources.filter(({ status }) => status !== 'in-sync')
  const unread = listed.filter(({ status }) => status === 'unknown').length
  const verdict = drifted
    ? `${listed.length - unread} of ${resources.length} drifted. To mend that: anneal drift ${stack} --repair`
    : `No drift in ${resources.length - unread} resources.`
  return [
    ...listed.flatMap(linesOf),
    ...notes,
    out.paint('bold', `${oneLine(verdict)}${unread > 0 ? ` ${unread} could not be read.` : ''}`),
  ]
}

export function drift(stack: string, options: DeployOptions & { readonly repair?: boolean }): Promise<void> {
  if (options.repair) return carryOut({ stack, refresh: true }, options).then(() => {})
  return withAnneal(options, async (anneal) => {
    const report = await anneal.drift(stack)
    if (options.format === 'json') out.json(report)
    else out.print(reportText(report))
    if (report.resources.some(({ status }) => status === 'unknown')) process.exitCode = 1
  })
}
