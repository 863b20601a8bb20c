const SIZE = /^(\d+(?:\.\d+)?)(?:([MGTPE])(?:i?B)?)?$/i;

/** Reads a size as Juju writes it (`512M`, `1.5GiB`, or MiB with no unit) into whole MiB, rounded up. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = 'M'] = SIZE.exec(text) ?? [];
  const size = Math.ceil(Number(amount) * 1024 ** 'MGTPE'.indexOf(unit.toUpperCase()));
  return Number.isSafeInteger(size) ? size : undefined;
}
