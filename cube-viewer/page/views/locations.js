// What the plots of locations have in common.

/** @import { Session } from '#viewer/model/session.js' */

/**
 * The locations to point out: the selected ones, unless that is all of them.
 * @param {Session} session
 */
export function highlighted(session) {
  const selected = session.selectedLocations();
  return selected.size < session.result.locations.length ? selected : new Set();
}

/**
 * What a click on `locations` does: it selects them, and with Ctrl adds them to the selection.
 * @param {Session} session
 * @param {number[]} locations
 */
export function selecting(session, locations) {
  return (/** @type {MouseEvent | KeyboardEvent} */ event) => {
    const kept = event.ctrlKey || event.metaKey ? highlighted(session) : [];
    session.selectLocations([...kept, ...locations]);
    session.changed();
  };
}

/**
 * "Rank 3", or "Rank 0 to Rank 7".
 * @param {Session} session
 * @param {number[]} locations
 */
export function groupName({ result }, locations) {
  const first = result.locationName(locations[0]);
  if (locations.length === 1) return first;
  return `${first} to ${result.locationName(locations[locations.length - 1])}`;
}

/**
 * All locations by rank, then thread.
 * @param {Session} session
 */
export function locationsInOrder({ result }) {
  return [...result.locations.keys()].sort((a, b) => result.rank(a) - result.rank(b) || a - b);
}
