// What src/bindings exports. Arguments typed `unknown` come from users, and are checked there.

export interface Host {
  isWorker: boolean;
  environments: (NodeJS.ProcessEnv | undefined)[];
  visible: number;
  node: {
    /** Returns the cause of a failure. */
    chdir(folder: string): string | undefined;
    parseEnv(text: string): object;
    startup(): { execArgv: string[] } & RunnerConfig;
  };
}

export interface RunnerConfig {
  runnerEnv?: object;
  root?: string;
}

/** The floor of one test, as both sides know it. */
export interface Floor {
  id: number;
  name?: string;
  /** How the names of the tests inside this one start, where the runner tells. */
  prefixOfInner?: string;
  isConcurrent?: boolean;
  hasFloor: boolean;
  isReleased: boolean;
  isAbandoned: boolean;
  /** How many tests inside it have started and not really ended. */
  testsRunning: number;
  /** Where the floor was opened. */
  stack?: string;
  /** Lets a runner's adapter act before and after the release. */
  around?: (release: () => void) => void;
}

export type Helper =
  | "isolate"
  | "throwawayHome"
  | "isolateGitConfig"
  | "lockdownTransports"
  | "stripCredentials"
  | "preserveVars"
  | "chdir";

export interface Native {
  attach(host: Host): void;
  removeEverything(): void;
  isProcessVariable(name: string): boolean;
  environmentsInUse(): number;
  check(helper: Helper, argument: unknown): void;
  apply(host: Host, floor: Floor, helper: Helper, argument: unknown): string | null;
  abandon(id: number): void;
  releaseWouldFail(id: number): boolean;
  release(host: Host, id: number, isIdle: boolean): void;
  isolateProcess(host: Host, options: unknown, file: string | undefined): string;
  releaseProcess(home: string | undefined, whatRan: string): void;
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
  constants(): {
    credentialVars: string[];
    caches: [name: string, env: string, fallback: string][];
    identityName: string;
    identityEmail: string;
    sandboxEnv: string;
    runnerCommand: string;
  };
}
