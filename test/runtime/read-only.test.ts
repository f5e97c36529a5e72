import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { appOf } from "../support/apps";

const RUNTIME = join(__dirname, "../../runtime");
// No user can create this folder, root included.
const LOG = "/proc/missing/logs/app.log";
const inPython = (code) =>
  execFileSync("python3", ["-B", "-c", code], { encoding: "utf8", env: { ...process.env, PYTHONPATH: join(RUNTIME, "python") } });

describe("an app that was written for a server", () => {
  it("has Python's log files printed", () => {
    const printed = inPython(`import logging.handlers, lambda_runtime.read_only
lambda_runtime.read_only.print_log_files()
logging.root.addHandler(logging.handlers.RotatingFileHandler("${LOG}", maxBytes=1, backupCount=1))
logging.warning("one")
logging.warning("two")`);
    assert.equal(printed, "one\ntwo\n");
  });

  it("has loguru's files printed, with no option that only a file takes", () => {
    const loguru = `class Logger:\n    def add(self, sink, **options): print(getattr(sink, "name", sink), options)\nlogger = Logger()\n`;
    const printed = inPython(`import sys, lambda_runtime.read_only
sys.path.append(${JSON.stringify(appOf({ "loguru.py": loguru }))})
lambda_runtime.read_only.print_log_files()
from loguru import logger
logger.add("logs/app.log", rotation="1 MB", level="INFO", enqueue=True)
logger.add("/tmp/app.log", rotation="1 MB")`);
    assert.equal(printed, "<stdout> {'level': 'INFO'}\n/tmp/app.log {'rotation': '1 MB', 'enqueue': False}\n");
  });

  it("has Node's log files printed, and its other files refused as before", () => {
    const code = `require(${JSON.stringify(join(RUNTIME, "node/read-only"))}).printLogFiles();
      fs.createWriteStream("${LOG}", { flags: "a" }).write("one\\n");
      fs.createWriteStream("/proc/missing/data.csv", { flags: "a" }).on("error", ({ code }) => console.log(code));`;
    assert.equal(execFileSync(process.execPath, ["-e", code], { encoding: "utf8" }), "one\nENOENT\n");
  });

  it("gets back the names that its old packages use", () => {
    const printed = inPython(`import lambda_runtime.old_packages, inspect
from collections import Mapping
print(isinstance({}, Mapping), inspect.formatargspec(*inspect.getargspec(lambda a, b=1, *c, **d: 0)))`);
    assert.equal(printed, "True (a, b=1, *c, **d)\n");
  });
});
