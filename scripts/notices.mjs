// The licences of the packages that ship inside dist/, most of which ask for this.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** `paths` are the files that were bundled or copied. */
export function noticesFor(paths) {
  const folders = new Set(paths.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const notices = [...folders].map((folder) => {
    const { name, version, license = "see below" } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder, { withFileTypes: true }).filter(
      (file) => file.isFile() && /^(licen[cs]e|notice|third.?party)/i.test(file.name),
    );
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file.name), "utf8").trim())].join("\n\n");
  });
  return `${[...new Set(notices)].sort().join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
