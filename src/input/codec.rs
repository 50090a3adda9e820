//! The kinds of compression and of text encoding that a source may be wrapped in.

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::{DeflateDecoder, GzDecoder};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, Read};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Codec {
    Gzip,
    Zstd,
    /// A zip entry.
    Deflate,
    /// Text that begins with a byte order mark, such as the UTF-16 of a PowerShell redirect. It is read as UTF-8.
    Text,
}

impl Codec {
    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] if crate::IS_FULL => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn sniff_text(head: &[u8]) -> Option<Self> {
        (crate::IS_FULL && Encoding::for_bom(head).is_some()).then_some(Self::Text)
    }

    pub(super) fn reader(self, packed: Box<dyn BufRead>) -> Box<dyn Read> {
        match self {
            Self::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(packed)))),
            Self::Deflate => Box::new(DeflateDecoder::new(packed)),
            Self::Zstd if crate::IS_FULL => Box::new(zstd_reader(packed)),
            Self::Text if crate::IS_FULL => {
                Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(packed))
            }
            Self::Zstd | Self::Text => Box::new(io::empty()),
        }
    }
}

/// Reads every member. The crate's own reader of several takes zeros after a member for damage, where gzip ignores them.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Says whether anything else follows them.
fn skip_zeros(bytes: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let chunk = bytes.fill_buf()?;
        let zeros = chunk.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!chunk.is_empty());
        }
        bytes.consume(zeros);
    }
}

/// Reads every frame. The crate's own reader stops after the first, and `pzstd` writes many.
pub fn zstd_reader(packed: impl BufRead) -> impl Read {
    ZstdFrames { packed, frame: FrameDecoder::new() }
}

struct ZstdFrames<R> {
    packed: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let blocks = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.packed, blocks).map_err(io::Error::other)?;
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.packed) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length, ..
                    })) => {
                        io::copy(&mut self.packed.by_ref().take(length.into()), &mut io::sink())?;
                    }
                    Err(FrameDecoderError::WindowSizeTooBig { max, .. }) => {
                        let fault = format!("was packed with a window of more than the limit of {} MiB", max >> 20);
                        return Err(super::past_limit(fault));
                    }
                    started => {
                        started.map_err(io::Error::other)?;
                        super::check_unpacked(self.frame.content_size())?;
                    }
                }
            }
        }
        self.frame.read(buffer)
    }
}
