//! Unpacks gzip that arrives in chunks.

use flate2::{Decompress, FlushDecompress, Status};
use std::io;

/// flate2's own writer unpacks 32 KiB at a time, and so copies every byte again into the window.
const PIECE_BYTES: usize = 512 << 10;
const WINDOW_BITS: u8 = 15;

pub struct Gunzip {
    /// Absent between the members of a file.
    member: Option<Decompress>,
    packed: Vec<u8>,
    taken: usize,
    piece: Vec<u8>,
    damage: Option<io::Error>,
}

impl Default for Gunzip {
    fn default() -> Self {
        Self { member: None, packed: Vec::new(), taken: 0, piece: vec![0; PIECE_BYTES], damage: None }
    }
}

impl Gunzip {
    pub fn push(&mut self, chunk: &[u8]) {
        if self.damage.is_none() {
            self.packed.drain(..std::mem::take(&mut self.taken));
            self.packed.extend_from_slice(chunk);
        }
    }

    /// The next unpacked bytes; none once all that was pushed is unpacked.
    pub fn pull(&mut self) -> &[u8] {
        let mut length = 0;
        while length == 0 && self.damage.is_none() {
            if self.member.is_none() {
                // Zeros after a member are padding, which gzip ignores too.
                self.taken += self.packed[self.taken..].iter().take_while(|&&byte| byte == 0).count();
                if self.taken == self.packed.len() {
                    break;
                }
            }
            let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
            let before = (member.total_in(), member.total_out());
            let status = member.decompress(&self.packed[self.taken..], &mut self.piece, FlushDecompress::None);
            self.taken += (member.total_in() - before.0) as usize;
            length = (member.total_out() - before.1) as usize;
            match status {
                Ok(Status::StreamEnd) => self.member = None,
                Ok(_) => break,
                Err(error) => self.damage = Some(error.into()),
            }
        }
        &self.piece[..length]
    }

    /// Once all has been pushed and pulled: what is wrong with the file, if anything.
    pub fn damage(self) -> Option<io::Error> {
        self.damage.or(self.member.map(|_| io::ErrorKind::UnexpectedEof.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    fn packed(bytes: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    fn unpacked(packed: &[u8], chunk: usize) -> (Vec<u8>, bool) {
        let (mut gunzip, mut bytes) = (Gunzip::default(), Vec::new());
        for chunk in packed.chunks(chunk) {
            gunzip.push(chunk);
            while let piece @ [_, ..] = gunzip.pull() {
                bytes.extend_from_slice(piece);
            }
        }
        (bytes, gunzip.damage().is_some())
    }

    #[test]
    fn every_member_is_unpacked_wherever_chunks_end() {
        let long = b"a long member ".repeat(PIECE_BYTES / 6);
        let file = [packed(b"first "), packed(b""), packed(&long), packed(b"last"), vec![0; 600]].concat();
        for chunk in [1, 7, 4096, file.len()] {
            assert!(unpacked(&file, chunk) == ([b"first ", &long[..], b"last"].concat(), false), "by {chunk}");
        }
    }

    #[test]
    fn what_precedes_damage_is_kept() {
        let mut file = packed(b"all of the text");
        assert_eq!(unpacked(&file[..file.len() - 3], 5), (b"all of the text".into(), true));
        *file.last_mut().unwrap() ^= 1;
        assert_eq!(unpacked(&file, 500), (b"all of the text".into(), true));
    }
}
