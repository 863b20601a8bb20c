import * as z from 'zod';
import { baseName } from '../names.ts';

/** The model's setting. */
export const DEFAULT_BASE = 'default-base';

/** A base may carry a risk, as in `ubuntu@22.04/stable`, which is how Juju exports one. */
export const baseText = z
  .string()
  .transform((text) => text.replace(/\/(?:stable|candidate|beta|edge)$/, ''))
  .pipe(baseName);
