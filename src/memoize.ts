/** Remembers each answer for as long as the first argument lives. That argument must determine the others. */
export function memoize<Key extends object, Rest extends unknown[], Answer>(
  compute: (key: Key, ...rest: Rest) => Answer,
): (key: Key, ...rest: Rest) => Answer {
  const answers = new WeakMap<Key, Answer>();
  return (key, ...rest) => {
    if (!answers.has(key)) answers.set(key, compute(key, ...rest));
    return answers.get(key) as Answer;
  };
}
