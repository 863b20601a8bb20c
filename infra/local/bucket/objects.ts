import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { type FileHandle, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { makePrivateDirectory, syncDirectory } from '../../../shared/contract/host/files.ts';
import type { Database, Section } from '../database.ts';

export interface StoredObject {
  /** Keys never become file names, so none can leave the directory. */
  file: string;
  size: number;
  modifiedAt: number;
  /** In base64. S3 keeps it only if the uploader sent it. */
  sha256: string | undefined;
}

/** A file for each object, and an index in the database by `bucket/key`. An object exists once it is indexed. */
export class Objects {
  private readonly directory: string;
  private readonly index: Section<StoredObject>;
  private readonly inTurn = pLimit(1);

  constructor(database: Database, directory: string) {
    this.directory = join(directory, 'objects');
    this.index = database.section('objects');
  }

  /** Removes the files of uploads and deletions that a crash cut short. */
  async recover(): Promise<void> {
    await makePrivateDirectory(this.directory);
    const indexed = new Set((await this.index.read.values().all()).map(({ file }) => file));
    for (const file of await readdir(this.directory)) if (!indexed.has(file)) await this.removeFile(file);
  }

  describe(path: string): Promise<StoredObject | undefined> {
    return this.index.read.get(path);
  }

  /** The handle still reads this version if the object is replaced or deleted. */
  open(path: string): Promise<{ object: StoredObject; handle: FileHandle } | undefined> {
    return this.inTurn(async () => {
      const object = await this.index.read.get(path);
      return object && { object, handle: await open(join(this.directory, object.file)) };
    });
  }

  async list(prefix: string, after: string, limit: number): Promise<[string, StoredObject][]> {
    const start = after < prefix ? { gte: prefix } : { gt: after };
    const entries = await this.index.read.iterator({ ...start, limit }).all();
    return entries.filter(([path]) => path.startsWith(prefix));
  }

  /** `accept` is given the body's hash. It throws to refuse the body, or returns the checksum to keep. */
  async put(
    path: string,
    body: Readable,
    accept: (sha256: Buffer) => string | undefined,
  ): Promise<StoredObject> {
    const file = randomUUID();
    const hash = createHash('sha256');
    const output = createWriteStream(join(this.directory, file), { flush: true });
    let object: StoredObject;
    try {
      await pipeline(
        body,
        async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
          for await (const chunk of chunks) {
            hash.update(chunk);
            yield chunk;
          }
        },
        output,
      );
      object = {
        file,
        size: output.bytesWritten,
        modifiedAt: Date.now(),
        sha256: accept(hash.digest()),
      };
      await syncDirectory(this.directory);
    } catch (error) {
      // The file may not have been created yet, and would then appear after its removal.
      if (!output.closed) await new Promise<void>((resolve) => output.once('close', resolve));
      await this.removeFile(file);
      throw error;
    }
    // The file stays if this fails, since a failed write may yet be found in the index.
    await this.replace(path, object);
    return object;
  }

  delete(path: string): Promise<void> {
    return this.replace(path, undefined);
  }

  private replace(path: string, object: StoredObject | undefined): Promise<void> {
    return this.inTurn(async () => {
      const old = await this.index.read.get(path);
      await (object ? this.index.put(path, object) : this.index.delete(path));
      if (old) await this.removeFile(old.file);
    });
  }

  private removeFile(file: string): Promise<void> {
    return rm(join(this.directory, file), { force: true });
  }
}
