import { Collection } from '../../kernel/store/collection.ts';

export const closure = new Collection<{ until: number }>('controller').key('closure');
