import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expiryOf } from '../../../agent/tools/expiry.ts';
import { UsageError } from '../../../agent/tools/tool.ts';
import { timestamp } from '../../../shared/contract/api/schemas/common.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { forAll, readOrRefuse, readsOrRefuses } from '../../support/properties.ts';

const NOW = Date.UTC(2030, 0, 31, 12);
const read = (text) => expiryOf(text, NOW);
const two = (number) => String(number).padStart(2, '0');
const offset = fc.integer({ min: -12 * 60, max: 14 * 60 });
const zoneOf = (minutes) =>
  `${minutes < 0 ? '-' : '+'}${two(Math.floor(Math.abs(minutes) / 60))}:${two(Math.abs(minutes) % 60)}`;

test('any time is read back from any zone, as Go and Python write it', () => {
  const time = fc.date({ min: new Date(0), max: new Date('9000-01-01'), noInvalidDate: true });
  const finer = fc.constantFrom('', '000', '999', '000001');
  forAll(fc.tuple(time, offset, finer), ([time, minutes, digits]) => {
    const onClock = (ahead) => new Date(time.getTime() + ahead * MINUTE).toISOString().slice(0, -1) + digits;
    for (const text of [onClock(0), `${onClock(0)}Z`, onClock(minutes) + zoneOf(minutes)])
      expect(read(text)).toBe(time.toISOString());
  });
});

test('any duration counts from now', () => {
  forAll(
    fc.tuple(fc.nat(800_000), fc.nat(99), fc.integer({ min: 1, max: 99 })),
    ([hours, minutes, seconds]) => {
      expect(read(`${hours}h${minutes}m${seconds}s`)).toBe(
        new Date(Date.UTC(2030, 0, 31, 12 + hours, minutes, seconds)).toISOString(),
      );
    },
  );
});

test('a day that its month lacks is refused, and does not run into the next', () => {
  const parts = [
    fc.constantFrom(2030, 2032, 2100, 2400),
    fc.integer({ min: 1, max: 12 }),
    fc.integer({ min: 28, max: 32 }),
  ];
  forAll(
    fc.tuple(...parts),
    ([year, month, day]) => {
      const text = `${year}-${two(month)}-${day}T00:00:00.000Z`;
      const exists = new Date(Date.UTC(year, month - 1, day)).getUTCDate() === day;
      expect(readOrRefuse(() => read(text), UsageError)).toBe(exists ? text : undefined);
    },
    300,
  );
});

test('any text is refused at once, or is a time that the controller takes', () => {
  const examples = [
    '2030-01-31T12:00:00Z',
    '9999-12-31T23:59:59.999999-05:00',
    '0000-01-01T00:00:00+01:00',
    '1h30m',
    '0',
  ];
  readsOrRefuses(read, UsageError, examples, (time, text) => {
    expect(timestamp.safeParse(time).success).toBe(true);
    if (!text.includes('T')) expect(Date.parse(time)).toBeGreaterThan(NOW);
  });
});
