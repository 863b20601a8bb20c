import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import type { Archive, Blobs } from '../kernel/context.ts';
import { unless } from '../kernel/sdk-errors.ts';

const URL_LIFETIME_SECONDS = 15 * 60;
const CHECKSUM_HEADER = 'x-amz-checksum-sha256';

export class S3Blobs implements Blobs {
  readonly #client: S3Client;
  readonly #bucket: string;

  constructor(client: S3Client, bucket: string) {
    this.#client = client;
    this.#bucket = bucket;
  }

  async uploadRequest(
    key: string,
    archive: Archive,
  ): Promise<{ url: string; headers: Record<string, string> }> {
    const checksum = checksumOf(archive);
    const command = new PutObjectCommand({
      ...this.#at(key),
      ContentLength: archive.size,
      ChecksumSHA256: checksum,
    });
    const url = await getSignedUrl(this.#client, command, {
      expiresIn: URL_LIFETIME_SECONDS,
      // S3 checks the body against a signed header, and not against a query parameter.
      unhoistableHeaders: new Set([CHECKSUM_HEADER]),
    });
    return { url, headers: { 'content-length': String(archive.size), [CHECKSUM_HEADER]: checksum } };
  }

  downloadUrl(key: string): Promise<string> {
    return getSignedUrl(this.#client, new GetObjectCommand(this.#at(key)), {
      expiresIn: URL_LIFETIME_SECONDS,
    });
  }

  async holds(key: string, archive: Archive): Promise<boolean> {
    const command = new HeadObjectCommand({ ...this.#at(key), ChecksumMode: 'ENABLED' });
    const head = await unless('NotFound', this.#client.send(command));
    return head?.ContentLength === archive.size && head.ChecksumSHA256 === checksumOf(archive);
  }

  async delete(key: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand(this.#at(key)));
  }

  async listSome(prefix: string): Promise<string[]> {
    const page = await this.#client.send(new ListObjectsV2Command({ Bucket: this.#bucket, Prefix: prefix }));
    return (page.Contents ?? []).flatMap((object) => object.Key ?? []);
  }

  #at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: key };
  }
}

function checksumOf(archive: Archive): string {
  return Buffer.from(archive.sha256, 'hex').toString('base64');
}
