/** The cloud that is the LXD of a local controller's own host. */
export const LOCALHOST = 'localhost';
