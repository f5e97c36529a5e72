import type { Place } from "../../errors";

export interface App {
  folder: string;
  entry?: string;
}

export type Progress = (message: string) => void;

export interface Failure {
  reason: string;
  /** Absent for a fault of samshift's own, which has a stack instead. */
  nextStep?: string;
  stack?: string;
  place?: Place;
  /** Set when the folder holds several apps. */
  choices?: App[];
}

/** What a long run has of the editor. Both ends see the same shape. */
export interface Link<Said = string, Question = never, Answer = never> {
  signal: AbortSignal;
  progress: (said: Said) => void;
  /** Gives nothing once the run is cancelled. */
  ask: (question: Question) => Promise<Answer | undefined>;
}

export type Order = { name: string; input: unknown } | { answer: unknown } | { cancel: true };

export type Reply = { progress: unknown } | { question: unknown } | { result: unknown } | { failure: Failure };
