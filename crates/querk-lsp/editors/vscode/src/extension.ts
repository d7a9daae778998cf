import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

const LISTING_SCHEME = "querk";

/** Read-only documents, which can be closed without a question about saving. */
class Listings implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.texts.get(uri.path);
  }

  async showBeside(path: string, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: LISTING_SCHEME, path });
    this.texts.set(uri.path, text);
    this.changes.fire(uri);
    const viewColumn = vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true });
  }
}

const listings = new Listings();
let client: LanguageClient | undefined;

/** Shows what the server's `command` returns for the kernel under the cursor. */
async function showKernel(command: string, extension: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!client || !editor) {
    return;
  }
  const { document, selection } = editor;
  const converter = client.code2ProtocolConverter;
  const cursor = converter.asTextDocumentPositionParams(document, selection.active);
  const request = { command, arguments: [cursor] };
  const text: unknown = await client.sendRequest(ExecuteCommandRequest.type, request);
  if (typeof text === "string") {
    await listings.showBeside(`${document.uri.path}.${extension}`, text);
  } else {
    await vscode.window.showWarningMessage("There is no kernel here.");
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  // The client registers the server's commands under their own names, so these have others.
  context.subscriptions.push(
    vscode.commands.registerCommand("querk.openIr", () => showKernel("querk.showIr", "qir")),
    vscode.commands.registerCommand("querk.openSpirv", () => showKernel("querk.showSpirv", "spvasm")),
    vscode.workspace.registerTextDocumentContentProvider(LISTING_SCHEME, listings),
  );
  const command = vscode.workspace.getConfiguration("querk").get("path", "querk");
  const documentSelector = [
    ...["opencl", "cuda-cpp"].map((language) => ({ scheme: "file", language })),
    { scheme: "file", pattern: "**/*.{comp,glsl}" },
  ];
  // Naming a transport would add `--stdio` to the arguments.
  client = new LanguageClient("querk", "querk", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.dispose();
}
