/** The subnet that holds this address alone. */
export function hostSubnet(address: string): string {
  return `${address}/${address.includes(':') ? 128 : 32}`;
}
