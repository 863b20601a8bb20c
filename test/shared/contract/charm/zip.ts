import { crc32, deflateRawSync } from 'node:zlib';

export interface RawEntry {
  name: string;
  content?: string | Buffer;
  link?: string;
  mode?: number;
  /** Lies to tell about the content. */
  size?: number;
  checksum?: number;
}

/** Writes a zip archive by hand, since a library refuses to write the faults that are under test. */
export function rawZip(entries: RawEntry[]): Buffer {
  const bodies = [];
  const listing = [];
  let offset = 0;
  for (const {
    name,
    link,
    content = link ?? '',
    mode = link ? 0o120777 : 0o100644,
    size,
    checksum,
  } of entries) {
    const [path, data] = [Buffer.from(name), deflateRawSync(content)];
    const sizes = [checksum ?? crc32(content), data.length, size ?? Buffer.byteLength(content)];
    const common = Buffer.concat([shorts(20, 0, 8, 0, 33), longs(...sizes), shorts(path.length, 0)]);
    const body = Buffer.concat([longs(0x04034b50), common, path, data]);
    listing.push(
      longs(0x02014b50),
      shorts(0x0314),
      common,
      shorts(0, 0, 0),
      longs(mode * 0x10000, offset),
      path,
    );
    bodies.push(body);
    offset += body.length;
  }
  const directory = Buffer.concat(listing);
  const end = [
    longs(0x06054b50),
    shorts(0, 0, entries.length, entries.length),
    longs(directory.length, offset),
    shorts(0),
  ];
  return Buffer.concat([...bodies, directory, ...end]);
}

const shorts = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const longs = (...values) => Buffer.from(Uint32Array.from(values).buffer);
