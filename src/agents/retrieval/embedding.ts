/** Retrieval by meaning. Its runtime and model are fetched on first use, so that they add nothing to samshift's own size. */
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { UserError } from "../../errors";
import { withLock } from "../../local/lock";
import type { Log } from "../../local/log";
import { lastLines, Supervisor } from "../../local/processes";
import { onPath } from "../../local/python";
import { installOnce, toolCache } from "../../local/tools";
import type { Chunk, Retriever } from "./chunks";
import { wordsOf } from "./lexical";

const RUNTIME = { name: "onnxruntime-web", version: "1.31.1" };
const MODEL = "Xenova/all-MiniLM-L6-v2";
const MODEL_FILES = ["tokenizer.json", "tokenizer_config.json", "onnx/model_quantized.onnx"];
const MAX_TOKENS = 256;
const USE_LEXICAL = "Try again, or use lexical retrieval.";

/** The part of ONNX Runtime that is used here. */
interface Runtime {
  env: { wasm: { numThreads: number } };
  Tensor: new (type: "int64", data: BigInt64Array, dimensions: number[]) => object;
  InferenceSession: {
    create(model: Uint8Array): Promise<{ run(inputs: object): Promise<{ last_hidden_state: { data: Float32Array } }> }>;
  };
}

export interface EmbeddingOptions {
  /** Holds the model's files, laid out as on the hub. */
  folder?: string;
  signal: AbortSignal;
  log: Log;
}

export async function embeddingRetriever(chunks: Chunk[], options: EmbeddingOptions): Promise<Retriever> {
  const embed = await loadModel(options);
  const vectors: number[][] = [];
  for (const { file, name, text } of chunks) {
    // The runtime computes without yielding, and a cancel has to get through.
    await new Promise(setImmediate);
    options.signal.throwIfAborted();
    vectors.push(await embed(wordsOf(`${file} ${name} ${text}`).join(" ")));
  }
  return async (query) => {
    const wanted = await embed(wordsOf(query).join(" "));
    return chunks
      .map((chunk, index) => ({ ...chunk, score: vectors[index]!.reduce((sum, value, at) => sum + value * wanted[at]!, 0) }))
      .sort((a, b) => b.score - a.score);
  };
}

/** Gives the mean of a text's token vectors, at length 1. */
async function loadModel(options: EmbeddingOptions): Promise<(text: string) => Promise<number[]>> {
  const folder = options.folder ?? (await downloadModel(options));
  const missing = MODEL_FILES.find((name) => !existsSync(join(folder, name)));
  if (missing) throw new UserError(`${folder} has no ${missing}.`, `Name a folder with the files of ${MODEL}.`);
  const [vocabulary, config, weights] = MODEL_FILES.map((name) => readFileSync(join(folder, name)));
  const tokenizer = new Tokenizer(JSON.parse(String(vocabulary)), JSON.parse(String(config)));
  const runtime = await installRuntime(options);
  runtime.env.wasm.numThreads = 1;
  const session = await runtime.InferenceSession.create(weights!);

  return async (text) => {
    const all: number[] = tokenizer.encode(text).ids;
    const ids = all.length > MAX_TOKENS ? [...all.slice(0, MAX_TOKENS - 1), all.at(-1)!] : all;
    const tensor = (value: (id: number) => bigint) => new runtime.Tensor("int64", BigInt64Array.from(ids, value), [1, ids.length]);
    const inputs = { input_ids: tensor(BigInt), attention_mask: tensor(() => 1n), token_type_ids: tensor(() => 0n) };
    const { data } = (await session.run(inputs)).last_hidden_state;
    const sum = new Array<number>(data.length / ids.length).fill(0);
    data.forEach((value, at) => (sum[at % sum.length]! += value));
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  };
}

async function downloadModel({ signal, log }: EmbeddingOptions): Promise<string> {
  const folder = join(toolCache(), "models", MODEL);
  await withLock(folder, signal, async () => {
    for (const name of MODEL_FILES.filter((each) => !existsSync(join(folder, each)))) {
      log(`Downloading ${name} of ${MODEL}; this happens once`);
      const file = join(folder, name);
      mkdirSync(dirname(file), { recursive: true });
      try {
        const response = await fetch(`${process.env.HF_ENDPOINT ?? "https://huggingface.co"}/${MODEL}/resolve/main/${name}`, { signal });
        if (!response.ok) throw new Error(`status ${response.status}`);
        writeFileSync(`${file}.part`, Buffer.from(await response.arrayBuffer()));
      } catch (error) {
        signal.throwIfAborted();
        throw new UserError(`Cannot download ${name} of ${MODEL}: ${(error as Error).message}.`, USE_LEXICAL);
      }
      renameSync(`${file}.part`, file);
    }
  });
  return folder;
}

async function installRuntime({ signal, log }: EmbeddingOptions): Promise<Runtime> {
  const folder = join(toolCache(), `${RUNTIME.name}-${RUNTIME.version}`);
  await installOnce(folder, signal, async () => {
    const [npm] = onPath("npm");
    if (!npm) throw new UserError("Embedding retrieval needs npm on PATH.", "Install Node.js, or use lexical retrieval.");
    log(`Installing ${RUNTIME.name} into ${folder}; this happens once`);
    const supervisor = new Supervisor(signal);
    const args = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", `${RUNTIME.name}@${RUNTIME.version}`];
    const { ok, output } = await supervisor.run(npm, args).finally(() => supervisor.close());
    if (!ok) throw new UserError(`Cannot install ${RUNTIME.name}:\n${lastLines(output)}`, USE_LEXICAL);
  });
  return createRequire(join(folder, "package.json"))(RUNTIME.name) as Runtime;
}
