import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { UserError } from "../errors";
import { addBoundariesCommand } from "./boundaries";
import { addCheckCommand } from "./check";
import { addFixCommand } from "./claude";
import { addExamples } from "./examples";
import { addMigrateCommands } from "./migrate";
import { addServeCommand } from "./serve";
import { addGateCommand } from "./gate";
import { addRolloutCommand } from "./rollout";
import { addVerifyCommands } from "./verify";

const program = new Command("samshift")
  .description("Move an Express, Flask or FastAPI monolith to AWS SAM.")
  .version(version)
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

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) console.error(error instanceof UserError ? `samshift: ${error.message}` : error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
});
