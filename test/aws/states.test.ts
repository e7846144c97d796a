// In one file, so that the SDK's large clients are loaded once.
import './states/databases.ts'
import './states/groups.ts'
import './states/instances.ts'
import './states/load-balancers.ts'
import './states/networks.ts'
import './states/volumes.ts'
