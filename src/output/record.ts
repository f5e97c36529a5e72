/** What samshift last wrote to a folder, by which it tells the user's edits from generated code. */
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { UserError } from "../errors";
import { isInside, RECORD } from "./paths";

export const BASE = ".samshift/base.json.gz";
const MAX_MERGED_BYTES = 1024 * 1024;

/** The hash of each file as samshift last wrote it. During a write, also as it is about to be. */
export interface WriteRecord {
  version: 1;
  files: Record<string, string>;
  pending?: Record<string, string>;
  /** Those of `files` that are no part of the project. */
  apart?: string[];
}

/** Generated text by its hash. It is compressed, so that searches and tools do not find the code a second time. */
export type Base = Record<string, string>;

/** One character for each byte, so that any encoding survives. Git may have changed the line endings, which is no edit. */
export const textOf = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");

export const hashOf = (bytes: Buffer): string => createHash("sha256").update(textOf(bytes), "latin1").digest("hex").slice(0, 32);

export const isText = (bytes: Buffer): boolean => bytes.length <= MAX_MERGED_BYTES && !bytes.includes(0);

export function readRecord(out: string): WriteRecord {
  if (!existsSync(join(out, RECORD))) return { version: 1, files: {} };
  try {
    const record = JSON.parse(readFileSync(join(out, RECORD), "utf8")) as WriteRecord;
    if (Object.keys({ ...record.pending, ...record.files }).every((path) => isInside(out, join(out, path))) && record.files) return record;
  } catch {
    // Reported below, like a record that names files elsewhere.
  }
  throw new UserError(
    `${join(out, RECORD)} is damaged, so your edits cannot be told from generated code.`,
    "Restore it, or give --out a new folder.",
  );
}

/** Losing the base loses nothing of the user's: edits that it would have merged become conflicts. */
export function readBase(out: string): Base {
  try {
    return (JSON.parse(gunzipSync(readFileSync(join(out, BASE))).toString()) as { texts?: Base }).texts ?? {};
  } catch {
    return {};
  }
}

export function packBase(record: WriteRecord, texts: Base): Buffer {
  const hashes = Object.values(record.files).sort();
  return gzipSync(JSON.stringify({ version: 1, texts: Object.fromEntries(hashes.map((hash) => [hash, texts[hash]])) }));
}
