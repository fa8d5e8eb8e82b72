// What src/bindings exports. Arguments typed `unknown` come from users, and are checked there.

export interface Host {
  environments(inUse: number): Environments;
  pendingWork(since: number, withSockets: boolean): Work | undefined;
  /** Returns the cause of a failure. */
  chdir(folder: string): string | undefined;
  startup(): { execArgv: string[]; runnerEnv: object; root?: string; isWorker: boolean };
}

export interface Environments {
  /** The thread's own comes first. It is missing if the suite threw it away before it loaded stricttest. */
  objects: (NodeJS.ProcessEnv | undefined)[];
  /** Which of them `process.env` is. */
  visible: number;
  /** Whether another thread may share the process's environment. */
  role: "worker" | "mainAlone" | "mainPerhapsAlone" | "mainWithOthers";
  obstacle?: "bun" | "sharedEnvironment" | "frozenEnvironment";
}

export interface Work {
  kind: "givenUp" | "timer" | "fileOperation" | "computation" | "child" | "worker" | "watcher" | "socket";
  place?: string;
}

/** src/floors/test.rs describes this and the next. */
export interface Test {
  id: number;
  name?: string;
  prefixOfInner?: string;
  file?: string;
  isOnlyFile?: boolean;
  isConcurrent?: boolean;
  isBesideOthers?: boolean;
  hasFloor?: boolean;
}

export type Outcome = "passed" | "ended" | "unknownRunner" | "interrupted" | "givenUp";

/** A runner's account of the test that is running. */
export interface Running {
  test: Omit<Test, "id">;
  outcome(): Outcome;
  /** Adds them to the test's result. */
  addBlocks?(blocks: Blocks | undefined): void;
}

/** What the guard blocked in one test. */
export interface Blocks {
  text: string;
  /** The run is strict, so the test fails even if it passed. */
  failsTest: boolean;
}

/** An adapter's answer to a `t`: whose floor it is and, if that is new, what arranges its release once it is open. */
export interface Claim {
  test: Test;
  arm?(): void;
}

export type Register = (cleanup: (...args: any[]) => void) => unknown;

export type Released = "completely" | "toEnclosingFloor" | "toFallbackFloor";

export interface EntryPoint {
  file?: string;
  needsOwnHome?: boolean;
}

export type Helper =
  | "isolate"
  | "eachTest"
  | "throwawayHome"
  | "isolateGitConfig"
  | "lockdownTransports"
  | "stripCredentials"
  | "preserveVars"
  | "chdir";

export interface Native {
  attach(host: Host, isWorker: boolean): void;
  removeEverything(host: Host): void;
  isProcessVariable(name: string): boolean;
  apply(host: Host, test: Test, helper: Helper, argument: unknown): string | null;
  release(host: Host, id: number, outcome: Outcome): Released;
  abandon(host: Host, id: number, outcome: Outcome): void;

  startTest(host: Host, test: Test): void;
  endTest(host: Host, id: number, outcome: Outcome): void;
  takeBlocks(ids: number[]): Blocks | null;
  admitAssigned(host: Host, env: object): [name: string, value: string | null][];
  prepareExit(host: Host): void;
  hasMoved(): boolean;
  enterEmptyFolder(host: Host): string | null;
  isolateProcess(host: Host, options: unknown, entry: EntryPoint): string;
  isolatesEachTest(host: Host, file?: string): boolean;
  checkProcess(script?: string): void;
  checkProcessAtExit(script?: string): void;
  releaseProcess(home: string, script?: string): void;
  processIsolated(host: Host): boolean;
  findLeaks(host: Host, paths: unknown[]): string[];
  entriesUnder(dir: unknown): string[];
  writeExecutable(path: unknown, content: unknown, mode: unknown): void;
  disableGitMaintenance(host: Host, repo: unknown): void;
  initBareRemote(host: Host, path: unknown): void;
  gitMaintenanceOff(env: unknown): [name: string, value: string][];
  insideSandbox(host: Host, env: unknown): boolean;
  insideGuard(): boolean;
  requireSandbox(host: Host, options: unknown): void;
  sandboxReport(host: Host): import("../index.js").SandboxReport;
  main(host: Host, args: string[], node: string, addon: string): number;
  /** Inside the guard, its fallback or the sandbox. */
  isProtected(): boolean;
  restart(node: string, script: string, args: string[]): never;
  mayReuseServer(host: string, port: number): boolean;
  constants(): {
    credentialVars: string[];
    caches: [name: string, env: string, fallback: string][];
    identityName: string;
    identityEmail: string;
    sandboxEnv: string;
    runnerCommand: string;
  };
}
