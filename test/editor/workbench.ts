/** What a user does in the editor. Every step waits for what it needs; nothing sleeps for a set time. */
import type { FrameLocator, Locator, Page } from "playwright-core";

const PATIENCE_MS = 60_000;

/** Tries until `check` no longer throws. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await new Promise((resolve) => setTimeout(resolve, 100))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Workbench {
  constructor(readonly page: Page) {
    page.setDefaultTimeout(PATIENCE_MS);
  }

  /** The panel in the side bar. */
  get panel(): FrameLocator {
    return this.webview('[src*="purpose=webviewView"]');
  }

  /** The panel as an editor tab. */
  get wide(): FrameLocator {
    return this.webview('[src*="extensionId=samshift"]:not([src*="purpose=webviewView"])');
  }

  get editor(): Locator {
    return this.page.locator(".editor-group-container.active .editor-instance");
  }

  private get activityIcon(): Locator {
    return this.page.locator('.activitybar [aria-label^="samshift"]').first();
  }

  async ready(): Promise<void> {
    await this.activityIcon.waitFor();
  }

  /** The editor sometimes opens a workspace file without its folders, and finds them after a reload. */
  async loadFolders(): Promise<void> {
    await eventually(async () => {
      if (await this.page.getByText("You have not yet added a folder").isVisible()) await this.reload();
      await this.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor({ timeout: 10_000 });
    });
  }

  async openPanel(): Promise<void> {
    await this.activityIcon.click();
  }

  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  async openFile(path: string): Promise<void> {
    const name = path.split(/[\\/]/).at(-1)!;
    await this.quickOpen(path, name);
    await this.page.locator(".editor-group-container.active .tab.active", { hasText: name }).waitFor();
    await this.editor.locator(".monaco-editor.focused").waitFor();
  }

  async goToLine(line: number): Promise<void> {
    await this.quickOpen(`:${line}`, `line ${line}`);
    await this.page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();
  }

  /** Types over a whole line of the open file, keeping its indentation. */
  async replaceLine(line: number, text: string): Promise<void> {
    await this.goToLine(line);
    for (const key of ["End", "Shift+Home"]) await this.page.keyboard.press(key);
    await this.page.keyboard.insertText(text);
  }

  async revert(): Promise<void> {
    await this.command("File: Revert File");
    await this.page.locator(".tab.active.dirty").waitFor({ state: "detached" });
  }

  /** The editor drops a click on a lens that it is drawing again. */
  async followLens(text: string, destination: Locator): Promise<void> {
    await eventually(async () => {
      if (!(await destination.isVisible())) await this.editor.getByText(text).click({ timeout: 5000 });
      await destination.waitFor({ timeout: 5000 });
    });
  }

  async pick(text: string): Promise<void> {
    await this.rowOfPicker(text).click();
  }

  /** Opens the code actions at the cursor, as often as it takes for this one to be offered, and chooses it. */
  async quickFix(title: string): Promise<void> {
    const action = this.page.locator(".action-widget .monaco-list-row.action", { hasText: title }).first();
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("ControlOrMeta+.");
      await action.waitFor({ timeout: 3000 });
    });
    await eventually(async () => {
      if (!(await action.getAttribute("class"))!.includes("focused")) throw await this.page.keyboard.press("ArrowDown");
    });
    await this.page.keyboard.press("Enter");
  }

  /** Types into the input box or file dialog that has this title. */
  async answer(title: string, text: string): Promise<void> {
    const heading = this.page.locator(".quick-input-title", { hasText: title });
    await heading.waitFor();
    // Enter does nothing while the text is being checked.
    await eventually(async () => {
      if (!(await heading.isVisible())) return;
      await this.page.locator(".quick-input-box input").fill(text, { timeout: 3000 });
      await this.page.keyboard.press("Enter");
      await heading.waitFor({ state: "hidden", timeout: 3000 });
    });
  }

  async confirm(button: string): Promise<void> {
    await this.page.locator(".monaco-dialog-box").getByRole("button", { name: button }).click();
  }

  async setClaudeKey(key: string): Promise<void> {
    await this.command("Set the Claude API Key");
    await this.answer("Claude API key", key);
    await this.notification("secret storage").waitFor();
    await this.clearNotifications();
  }

  /** They cover the panel's footer and the editor's corner. */
  async clearNotifications(): Promise<void> {
    await this.command("Notifications: Clear All Notifications");
  }

  get terminal(): Locator {
    return this.page.locator(".terminal-wrapper.active .xterm-rows");
  }

  problem(text: string | RegExp): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text }).first();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notifications-toasts .notification-list-item", { hasText: text }).first();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.ready();
  }

  private webview(selector: string): FrameLocator {
    return this.page.frameLocator(`iframe.webview.ready${selector}`).frameLocator("#active-frame");
  }

  private rowOfPicker(text: string): Locator {
    return this.page.locator(".quick-input-widget .monaco-list-row", { hasText: text }).first();
  }

  /** A picker closes when anything takes the focus, which a view that is still loading may do. */
  private quickOpen(typed: string, row: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    return eventually(async () => {
      await this.page.keyboard.press("F1");
      await input.fill(typed, { timeout: 3000 });
      await this.rowOfPicker(row).click({ timeout: 5000 });
    });
  }
}
