import { Command } from "commander";
import { version } from "../../package.json";
import { addBoundariesCommand } from "./boundaries";
import { addCheckCommand } from "./check";
import { addFixCommand } from "./claude";
import { addExamples } from "./examples";
import { addGateCommand } from "./gate";
import { addMigrateCommands } from "./migrate";
import { addRolloutCommand } from "./rollout";
import { addServeCommand } from "./serve";
import { addVerifyCommands } from "./verify";

export function newProgram(): Command {
  const program = new Command("samshift")
    .description("Move an Express, Flask or FastAPI monolith to AWS SAM.")
    .version(version)
    .showHelpAfterError("Add --help to see the options, with examples.")
    .exitOverride();
  addMigrateCommands(program);
  addCheckCommand(program);
  addFixCommand(program);
  addBoundariesCommand(program);
  addServeCommand(program);
  addVerifyCommands(program);
  addRolloutCommand(program);
  addGateCommand(program);
  addExamples(program);
  program.addHelpText("after", "\nExit status: 0 done, 1 findings or blockers, 2 bad input or a failure.");
  return program;
}
