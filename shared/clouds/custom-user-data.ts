// The model setting `cloudinit-userdata`: a user's own part of a new machine's cloud-config.

import * as z from 'zod';
import { YamlFile } from '../contract/text/yaml.ts';

export const CUSTOM_USER_DATA = 'cloudinit-userdata';

/** A line of shell, or a program and its arguments. */
const command = z.union(
  [z.string(), z.array(z.string()).min(1)],
  'expected a line of shell, or a list of words',
);
export type Command = z.infer<typeof command>;

function refused(advice: string): z.ZodOptional<z.ZodNever> {
  return z.never(`it is not allowed, since Wisp sets it; ${advice}`).optional();
}

const commands = z.array(command).nullish();
const textKeys = z
  .object({
    preruncmd: commands,
    postruncmd: commands,
    packages: z.array(z.string()).nullish(),
    users: refused('add them in preruncmd'),
    runcmd: refused('use preruncmd or postruncmd'),
    bootcmd: refused('use preruncmd'),
  })
  .nullable();
const typedKeys = z.looseObject({ apt: z.looseObject({}).nullish() }).nullable();

export interface CustomUserData {
  /** What runs before the agent is installed, and after. */
  before: Command[];
  after: Command[];
  /** Keys for cloud-init itself. */
  settings: NonNullable<z.infer<typeof typedKeys>>;
}

export function readCustomUserData(text: string): CustomUserData {
  // It may hold keys, and files that are not text.
  const file = new YamlFile(text, 'the YAML', { secret: true, bytes: true });
  // Commands are read as text, since `true` or `[sleep, 1.0]` is meant as it was typed.
  const { preruncmd, postruncmd, packages } = file.readAsText(textKeys) ?? {};
  const { preruncmd: _, postruncmd: __, packages: ___, ...settings } = file.read(typedKeys) ?? {};
  return {
    before: preruncmd ?? [],
    after: postruncmd ?? [],
    settings: packages?.length ? { ...settings, packages } : settings,
  };
}
