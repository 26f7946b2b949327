import type { Type } from '@nestjs/common';
import type { Meter, Problem } from '@millrace/core';

/** Injection tokens that the shell provides: the `Config`, and a `Logger` and a `ServiceMeter` that name the service. */
export const CONFIG = Symbol('config');
export const LOGGER = Symbol('logger');
export const METER = Symbol('meter');

/** Gauges that are worked out from what a look has `Seen`. */
export interface GaugeFamily<Seen> {
  /** Without the product's prefix. */
  readonly name: string;
  readonly help: string;
  readonly labels: readonly string[];
  samples(seen: Seen): Iterable<readonly [labels: Record<string, string>, value: number]>;
}

export interface ServiceMeter extends Meter {
  /** Calls `look` at each scrape, and never otherwise. */
  expose<Seen>(families: readonly GaugeFamily<Seen>[], look: () => Promise<Seen>): void;
}

export interface RunControl {
  /** Asks the service to stop reading, commit what it holds and return. */
  readonly stop: AbortSignal;
  /** Return once all that the inputs held at the start of `run` is done. */
  readonly once: boolean;
}

export interface Service {
  /** Checks servers, grants and settings, and throws what is wrong. Only from here on are outages waited for. */
  start(): Promise<void>;
  /** Returns the problem of each table that it left parked. */
  run(control: RunControl): Promise<readonly Problem[]>;
  /** Lets go of every connection. It is called even if `start` failed. */
  close(): Promise<void>;
}

/** A Nest module, and the provider in it that does the work. */
export interface ServiceApp {
  readonly name: string;
  readonly module: Type;
  readonly service: Type<Service>;
  /** It keeps no process going whose other services have ended. */
  readonly isCompanion?: boolean;
}
