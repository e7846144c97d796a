import type { ReactNode } from 'react'
import type { Review } from '../../src/facade/review.ts'
import { Frame } from '../parts.tsx'
import { PlanReview } from './review.tsx'

/** A review in a file of its own, with no server behind it. */
export function SavedReview({ review }: { review: Review }): ReactNode {
  const { stack, target, action } = review.plan
  return (
    <Frame>
      <div className="title">
        <h1>
          Plan to {action} {stack ?? 'a stack'}
        </h1>
        <span className="tag">{target ?? 'offline'}</span>
      </div>
      <PlanReview review={review} />
    </Frame>
  )
}
