import { InvalidArgumentError, Option } from 'commander';
import { TOP } from '../../model/checks';

export function topOption(): Option {
  const [expected, accepts] = TOP;
  return new Option('--top <count>', 'the length of every table').argParser((text) => {
    if (/^\d+$/.test(text) && accepts(Number(text))) return Number(text);
    throw new InvalidArgumentError(`Give ${expected}.`);
  });
}
