import { withTrueBytes } from './input/words.ts';
import { run } from './program.ts';

process.exitCode = await run(withTrueBytes(process.argv.slice(2)));
