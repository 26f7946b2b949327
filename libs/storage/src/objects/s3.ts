import { type CompletedPart, S3, type S3ServiceException } from '@aws-sdk/client-s3';
import type { S3Config } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import { CONNECT_TIMEOUT_MS, SILENCE_TIMEOUT_MS } from '@millrace/network';
import {
  type Bucket,
  type HeadedObject,
  type ObjectPage,
  type PageRequest,
  rangeHeader,
  type Refusal,
} from './bucket.js';

const AMAZON_HOST = /\bs3[.-](?:dualstack\.)?([a-z]{2}(?:-[a-z]+)+-\d)\.amazonaws\.com/;

export class S3Bucket implements Bucket {
  readonly copyLimit = 1 << 30;
  private readonly s3: S3;

  constructor(
    private readonly name: string,
    { endpoint, region, pathStyle, accessKey, secretKey, sessionToken }: S3Config,
  ) {
    if (!accessKey !== !secretKey)
      throw new MillraceError(
        'bad-config',
        `The bucket ${name} has half of an access key.`,
        'Give the key and its secret.',
      );
    // The SDK's notice about its later releases is for this project, not for users.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    this.s3 = new S3({
      endpoint,
      region: region ?? AMAZON_HOST.exec(endpoint ?? '')?.[1] ?? process.env.AWS_REGION ?? 'us-east-1',
      followRegionRedirects: true,
      forcePathStyle: pathStyle ?? endpoint !== undefined,
      credentials: accessKey ? { accessKeyId: accessKey, secretAccessKey: secretKey!, sessionToken } : undefined,
      // The signature covers each body already, and many other servers refuse further checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: 4 * SILENCE_TIMEOUT_MS },
    });
  }

  async head(key: string): Promise<HeadedObject> {
    const { ContentLength = 0, LastModified, Metadata } = await this.s3.headObject(this.at(key));
    return { key, size: ContentLength, modifiedMs: Number(LastModified), marker: false, creator: Metadata?.creator };
  }

  async page({ prefix, limit, token }: PageRequest): Promise<ObjectPage> {
    const request = { Prefix: prefix, Delimiter: '/', MaxKeys: limit, ContinuationToken: token };
    const page = await this.s3.listObjectsV2({ Bucket: this.name, ...request });
    return {
      objects: (page.Contents ?? []).map(({ Key = '', Size = 0, LastModified }) => ({
        key: Key,
        size: Size,
        modifiedMs: Number(LastModified),
        marker: Key.endsWith('/'),
      })),
      prefixes: (page.CommonPrefixes ?? []).map(({ Prefix }) => Prefix!),
      next: page.NextContinuationToken,
    };
  }

  async get(key: string, offset: number, length: number | undefined): Promise<Buffer> {
    const { Body } = await this.s3.getObject({ ...this.at(key), Range: rangeHeader(offset, length) });
    const bytes = await Body!.transformToByteArray();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  async put(key: string, bytes: Buffer, creator?: string): Promise<void> {
    await this.s3.putObject({
      ...this.at(key),
      Body: bytes,
      ...(creator && { IfNoneMatch: '*', Metadata: { creator } }),
    });
  }

  putMarker(directoryKey: string): Promise<void> {
    return this.put(`${directoryKey}/`, Buffer.alloc(0));
  }

  async upload(key: string, parts: AsyncIterable<Buffer>): Promise<void> {
    const upload = { ...this.at(key), UploadId: (await this.s3.createMultipartUpload(this.at(key))).UploadId };
    try {
      const sent: CompletedPart[] = [];
      for await (const Body of parts) {
        const PartNumber = sent.length + 1;
        sent.push({ PartNumber, ETag: (await this.s3.uploadPart({ ...upload, PartNumber, Body })).ETag });
      }
      await this.s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts: sent } });
    } catch (error) {
      await this.s3.abortMultipartUpload(upload).catch(() => {});
      throw error;
    }
  }

  async copy(from: string, to: string): Promise<void> {
    const CopySource = [this.name, ...from.split('/')].map(encodeURIComponent).join('/');
    await this.s3.copyObject({ ...this.at(to), CopySource });
  }

  async delete(key: string): Promise<void> {
    await this.s3.deleteObject(this.at(key));
  }

  deleteMarker(directoryKey: string): Promise<void> {
    return this.delete(`${directoryKey}/`);
  }

  explain(error: unknown): Refusal {
    const { name, message, $metadata } = error as Partial<S3ServiceException>;
    return { status: $metadata?.httpStatusCode, reason: `${name}: ${message}` };
  }

  close(): void {
    this.s3.destroy();
  }

  private at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.name, Key: key };
  }
}
