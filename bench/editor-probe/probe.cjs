const { writeFileSync } = require("node:fs");
const { monitorEventLoopDelay } = require("node:perf_hooks");
const vscode = require("vscode");

const EDITS = 20;
const delays = monitorEventLoopDelay({ resolution: 1 });

/** Each inserts its text at the first match, which gives a finding of that check. */
const FAULTS = {
  "Edit to the template": { file: "*/template.yaml", at: /(?<=dynamodb:PutItem)/, text: "x", check: "policy" },
  "Edit to a CodeUri": { file: "*/template.yaml", at: /(?<=CodeUri: functions\/.*)$/m, text: "x", check: "code-uri" },
  "Edit to code": { file: "*/shared/shop/services/order_service.py", at: /^from /m, text: "import absent\n", check: "dependencies" },
};

/** Makes or mends the fault in the unsaved file, and waits for Problems to say so. */
async function timeEdit(document, offset, { text, check }, isBreaking) {
  const edit = new vscode.WorkspaceEdit();
  if (isBreaking) edit.insert(document.uri, document.positionAt(offset), text);
  else edit.delete(document.uri, new vscode.Range(document.positionAt(offset), document.positionAt(offset + text.length)));
  const isFresh = () =>
    vscode.languages.getDiagnostics().some(([, found]) => found.some(({ code }) => code?.value === check)) === isBreaking;
  const start = performance.now();
  await new Promise((resolve) => {
    const listener = vscode.languages.onDidChangeDiagnostics(() => isFresh() && resolve(listener.dispose()));
    vscode.workspace.applyEdit(edit);
  });
  return performance.now() - start;
}

exports.activate = () => {
  vscode.commands.registerCommand("probe.start", () => {
    delays.enable();
    vscode.window.showInformationMessage("Probing");
  });
  vscode.commands.registerCommand("probe.finish", async () => {
    const edits = {};
    for (const [name, fault] of Object.entries(FAULTS)) {
      const [file] = await vscode.workspace.findFiles(fault.file);
      const { document } = await vscode.window.showTextDocument(file);
      const offset = document.getText().search(fault.at);
      edits[name] = [];
      for (let index = 0; index < EDITS; index++) edits[name].push(await timeEdit(document, offset, fault, index % 2 === 0));
    }
    writeFileSync(`${vscode.workspace.workspaceFolders[0].uri.fsPath}.json`, JSON.stringify({ edits, stall: delays.max / 1e6 }));
    vscode.window.showInformationMessage("Probed");
  });
};
