// The peer: the CDK's diff of two JSON templates, printed as `cdk diff` prints it.
import { readFileSync } from 'node:fs'
import { formatDifferences, fullDiff } from '@aws-cdk/cloudformation-diff'

const [before, after] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')))
formatDifferences(process.stdout, fullDiff(before, after))
