// A unit's counterparts in a relation are the remote units that its charm has been told of. Other folders use them
// only through this file, which hides how a hook costs about as much among 10,000 counterparts as among 300.

export { nextCounterparts, type RemoteSide, readRemoteSide } from './backlog.ts';
export {
  counterparts,
  forgetCounterpart,
  hasCounterparts,
  isCounterpart,
  justJoinedCounterpart,
  membersForHook,
  recordCounterpart,
} from './known.ts';
export { compactCounterparts, eraseCounterparts } from './pages.ts';
