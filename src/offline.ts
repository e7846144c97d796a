export type { ExplainedProperty, Explanation } from './catalog/explain.ts'
export { explainType } from './facade/explain.ts'
export { type OfflineRequest, planOffline } from './facade/offline.ts'
export { planMarkdown } from './plan/markdown.ts'
