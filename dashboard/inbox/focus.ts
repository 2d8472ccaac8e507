import { useLayoutEffect, useRef } from 'react';

/** The link or button of the line that the cursor is on, if that line is drawn. */
export function currentControl(): HTMLElement | null {
  return document.querySelector('.current [data-current]');
}

/**
 * Keeps the focus with the cursor until it is put elsewhere, so that Enter opens that line. A line loses the focus
 * to the body whenever it leaves or is drawn in another place. The function it returns brings the focus to the cursor.
 */
export function useFocusOnCursor(): () => void {
  const isFollowing = useRef(false);
  // A passive effect of an earlier render can run after the next key, and would find the line before.
  useLayoutEffect(() => {
    if (document.activeElement !== document.body) isFollowing.current = document.activeElement === currentControl();
    else if (isFollowing.current) currentControl()?.focus({ preventScroll: true });
  });
  return () => {
    isFollowing.current = true;
    // The next line may still be loading, and until then Enter must not open this one.
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  };
}
