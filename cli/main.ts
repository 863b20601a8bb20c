import { WISP_VERSION } from '../shared/version.ts';
import { isLinkedAsJuju } from './juju/link.ts';

const words = process.argv.slice(2);
// Scripts probe with this, and loading the parser would take most of its time.
if (words.length === 1 && words[0] === 'version' && !isLinkedAsJuju()) console.log(WISP_VERSION);
else {
  const [{ run }, { withTrueBytes }] = await Promise.all([
    import('./program.ts'),
    import('./input/words.ts'),
  ]);
  process.exitCode = await run(withTrueBytes(words));
}
