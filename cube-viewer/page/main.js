// Starts the page, and keeps the session and the URL's fragment in step.

import { readPart } from '#viewer/model/parts.js';
import { Result } from '#viewer/model/result.js';
import { Session } from '#viewer/model/session.js';
import { failure } from '#viewer/ui/dom.js';
import { Shell } from '#viewer/ui/shell.js';
import { views } from '#viewer/views/index.js';

/** Browsers ignore a page that rewrites its URL at every step of a drag. */
const FRAGMENT_DELAY_MILLISECONDS = 150;
/** After the first screen is up, and before it has been read. */
const REHEARSAL_DELAY_MILLISECONDS = 400;

async function start() {
  const session = new Session(await Result.load(readPart));
  session.restore(location.hash.slice(1));
  const shell = new Shell(session, views);

  let timer = 0;
  const saveFragment = () => history.replaceState(null, '', `#${session.serialize()}`);
  session.onChange = (newPlace) => {
    clearTimeout(timer);
    if (newPlace) history.pushState(null, '', `#${session.serialize()}`);
    else timer = setTimeout(saveFragment, FRAGMENT_DELAY_MILLISECONDS);
    shell.update();
  };
  addEventListener('hashchange', () => {
    clearTimeout(timer);
    session.restore(location.hash.slice(1));
    shell.update();
  });

  document.getElementById('app')?.replaceChildren(shell.element);
  shell.update();
  setTimeout(() => shell.pages.rehearse('explore'), REHEARSAL_DELAY_MILLISECONDS);
}

start().catch((error) => document.getElementById('app')?.replaceChildren(failure(error)));
