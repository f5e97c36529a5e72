/** The blocker that each kind of state is without its service. */
export const BLOCKER_OF = { uploads: "local-disk", sessions: "in-memory-session", rate_limits: "in-memory-state" } as const;

export const STATE_LABELS = { uploads: "Uploads", sessions: "Sessions", rate_limits: "Rate limits" };
