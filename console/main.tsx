import { createRoot } from 'react-dom/client'
import '@xyflow/react/dist/base.css'
import './styles/base.css'
import './styles/parts.css'
import './styles/review.css'
import './styles/timeline.css'
import { App } from './app.tsx'
import { SavedReview } from './review/saved.tsx'

// `anneal plan --format html` puts a review into the page itself.
const saved = document.getElementById('review')?.textContent
createRoot(document.getElementById('root') as HTMLElement).render(
  saved ? <SavedReview review={JSON.parse(saved)} /> : <App />,
)
