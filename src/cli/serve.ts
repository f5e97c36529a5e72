import { once } from "node:events";
import { InvalidArgumentError, type Command } from "commander";
import { parsePort, untilStopped } from "./options";

interface ServeOptions {
  port: number;
  env?: string;
  parameter?: Record<string, string>;
}

/** Adds `serve` and `fire`. They load the local stack only when run, to keep the other commands quick to start. */
export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("run a SAM project on this machine, with empty tables and its permissions enforced")
    .argument("<out>", "the folder with template.yaml")
    .option("--port <n>", "the port to open on 127.0.0.1", parsePort, 3000)
    .option("--env <file>", "NAME=value lines for the template's parameters and secrets")
    .option("--parameter <name=value>", "set a template parameter (repeatable)", addParameter)
    .action(serve);

  program
    .command("fire")
    .description("run a scheduled function of a running local stack now")
    .argument("<function>", "its name or logical id")
    .option("--port <n>", "the stack's port", parsePort, 3000)
    .action(fire);
}

async function serve(dir: string, { port, env, parameter }: ServeOptions): Promise<void> {
  await untilStopped(async (signal) => {
    const stopped = once(signal, "abort");
    try {
      const { startStack } = await import("../local/stack");
      const stack = await startStack({ dir, port, envFile: env, parameters: parameter, signal, setsUpDatabase: true });
      process.stderr.write(`Serving ${stack.url}. Press Ctrl+C to stop.\n`);
      await stopped;
      await stack.close();
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  });
}

async function fire(functionName: string, { port }: { port: number }): Promise<void> {
  const { fireSchedules } = await import("../local/schedules");
  for (const { failed, result } of await fireSchedules(port, functionName)) {
    process.stdout.write(`${JSON.stringify(result ?? null)}\n`);
    if (failed) process.exitCode = 1;
  }
}

function addParameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...earlier, [name]: value };
}
