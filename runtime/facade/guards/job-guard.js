// For the monolith: it lets the rollout facade switch jobs, and see what else still runs.

/** The migrated project has a copy of this file. There, the facade has decided already. */
const IS_MIGRATED = Boolean(process.env.AWS_LAMBDA_FUNCTION_NAME);

/**
 * @param {string} path
 * @param {string} [body]
 */
async function post(path, body) {
  const response = await fetch(`${process.env.ROLLOUT_URL}/_rollout/${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.ROLLOUT_JOB_TOKEN}` },
    body,
    signal: AbortSignal.timeout(10_000),
  });
  if (!response.ok) throw new Error(`The rollout facade answered ${response.status}.`);
  return response.json();
}

/**
 * Begin each scheduled job with `if (!(await isOurTurn("job-name"))) return;`.
 * It throws when the facade cannot say, as the new side may be running the job.
 * @param {string} job
 * @returns {Promise<boolean>}
 */
exports.isOurTurn = async (job) => IS_MIGRATED || (await post(`jobs/${job}`)).run;

/**
 * Begin each script, command and listener with `await noteRun("name")`, as `samshift rollout complete` names it. It never throws.
 * @param {string} name
 */
exports.noteRun = async (name) => {
  if (!IS_MIGRATED) await post("runs", name).catch((error) => console.warn(`The run of ${name} was not noted: ${error.message}`));
};
