// Compares what the analyzer says with what was planted. docs/scoreboard.md has the rules.

import { PROGRAM } from './generate.mjs';

const TOLERANCE = 0.1; // of the flawed twin's run time

const LOCK = /^!\$omp critical|^omp_set_lock$|^pthread_mutex_lock$/;
const WAITING = /^MPI_|^!\$omp (implicit )?barrier/;

const regionsOf = (place) => place.callpath?.split(';') ?? [];

function liesIn(place, cause) {
  return regionsOf(place).some((region) => {
    const line = Number(region.match(/^!\$omp .* @.*:(\d+)$/)?.[1]);
    return region === cause.function || (line >= cause.lines[0] && line <= cause.lines[1]);
  });
}

function isWork(place, cause) {
  const regions = regionsOf(place);
  const isRoot =
    regions.length > 0 && regions.every((region) => region === PROGRAM || region === 'main');
  return (cause.atRoot && isRoot) || (liesIn(place, cause) && !WAITING.test(regions.at(-1)));
}

// What a finding must point at. With `isLoss`, one that gives no cause is taken at its own place.
const SIGNS = {
  work: { fits: isWork },
  'serial work': { isLoss: true, fits: isWork },
  lock: {
    isLoss: true,
    fits: (place, cause, finding) =>
      isWork(place, cause) &&
      [place, finding].flatMap(regionsOf).some((region) => LOCK.test(region)),
  },
  file: {
    fits: (place, cause, { io }) =>
      (cause.atRoot || liesIn(place, cause)) &&
      io?.habit === 'one_rank' &&
      io.path.endsWith(`/${cause.function}.out`),
  },
  messages: {
    isLoss: true,
    fits: (place, cause) => liesIn(place, cause) && regionsOf(place).at(-1).startsWith('MPI_'),
  },
};

/** Returns the test that the finding fails and why, or nothing. */
function faultOfCause(finding, cause) {
  if (!finding) return ['silent', 'there is no finding'];
  const sign = SIGNS[cause.shows];
  const place = finding.cause ?? (sign.isLoss ? finding : null);
  if (!place) return ['cause', `no cause is given for: ${finding.text}`];
  if (!sign.fits(place, cause, finding))
    return [
      'cause',
      `${finding.title} is put down to ${place.callpath}, not to the ${cause.shows} in ${cause.function}`,
    ];
  const named = place.ranks ?? [];
  const allowed = [...cause.ranks, ...cause.mayName];
  if (
    !named.length ||
    !cause.ranks.every((rank) => named.includes(rank)) ||
    !named.every((rank) => allowed.includes(rank))
  )
    return ['ranks', `it names ranks ${named}, not ${[...new Set(allowed)]}`];
  return null;
}

function faultOfTrend(finding, trend = {}) {
  if (Object.entries(trend).every(([key, value]) => finding.trend?.[key] === value)) return null;
  return ['trend', `it is not ${JSON.stringify(trend)}, but: ${finding.trend?.text}`];
}

/**
 * `report` is the analyzer's JSON. Returns `fault`, the first test that failed, and `why`; and the
 * `wrongSigns`, which are the predictions that the planted fix gains nothing.
 */
export function judge({ cause, measured, whatIf, trend }, report) {
  const [finding] = report.findings;
  if (cause.shows === 'nothing')
    return {
      wrongSigns: [],
      ...(finding && { fault: 'alarm', why: `there is a finding: ${finding.text}` }),
    };

  const truth = measured.flawed - measured.fixed;
  const share = (seconds) => `${Math.round((100 * seconds) / measured.flawed)}%`;
  const isNear = (seconds) => Math.abs(seconds - truth) <= TOLERANCE * measured.flawed;
  const against = (seconds) => `${share(seconds)}, where the twin gains ${share(truth)}`;

  let [fault, why] = faultOfCause(finding, cause) ?? faultOfTrend(finding, trend) ?? [];
  const gain = finding?.gain?.seconds;
  const predicted = report.predictions?.[0]?.seconds;
  const wrongSigns = [];
  if (fault !== 'cause' && gain <= 0) wrongSigns.push(`the finding gains ${against(gain)}`);
  if (predicted <= 0) wrongSigns.push(`${whatIf} gains ${against(predicted)}`);
  if (!fault && !isNear(gain))
    [fault, why] = [
      'gain',
      gain === undefined
        ? 'no gain is given'
        : `${finding.gain.what_if ?? 'it'} gains ${against(gain)}`,
    ];
  const miss =
    predicted > 0 && !isNear(predicted) ? `${whatIf} gains ${against(predicted)}` : undefined;
  return { fault, why, wrongSigns, miss };
}
