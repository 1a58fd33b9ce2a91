//! ZeroMQ's framing (ZMTP 3.0, without security) on one TCP connection.
//!
//! The `zeromq` crate is not used because it reserves whatever length a frame claims, so a few
//! stray bytes would abort the process that drives the robot.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const MAX_FRAMES: usize = 64;

/// The frames of one message.
pub(super) type Message = Vec<Vec<u8>>;

pub(super) struct Connection {
    stream: BufReader<TcpStream>,
    max_message_len: u64,
}

fn invalid(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

impl Connection {
    /// Exchanges greetings, introducing this end as a `REQ`, `REP` or `PUB` socket.
    pub(super) async fn open(
        stream: TcpStream,
        socket_type: &[u8; 3],
        max_message_len: u64,
    ) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        let mut greeting = [0; 64];
        greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\x01\x7f\x03\0NULL");
        stream.write_all(&greeting).await?;
        if stream.read_u8().await? != 0xff {
            return Err(invalid("the other end does not speak ZeroMQ"));
        }
        stream.read_exact(&mut greeting[1..]).await?;
        if greeting[10] < 3 || !greeting[12..].starts_with(b"NULL\0") {
            return Err(invalid("the other end needs another version of ZeroMQ, or security"));
        }
        let mut ready = Vec::new();
        encode(
            &mut ready,
            COMMAND,
            &[b"\x05READY\x0bSocket-Type\0\0\0\x03", &socket_type[..]].concat(),
        );
        stream.write_all(&ready).await?;
        let mut connection = Self { stream, max_message_len };
        match connection.frame(max_message_len).await? {
            (flags, body) if flags & COMMAND != 0 && body.starts_with(b"\x05READY") => {
                Ok(connection)
            }
            _ => Err(invalid("the other end refused the ZeroMQ handshake")),
        }
    }

    pub(super) async fn send(&mut self, message: &[Vec<u8>]) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (index, frame) in message.iter().enumerate() {
            encode(&mut bytes, if index + 1 < message.len() { MORE } else { 0 }, frame);
        }
        self.stream.write_all(&bytes).await
    }

    pub(super) async fn receive(&mut self) -> io::Result<Message> {
        let mut message = Message::new();
        let mut allowance = self.max_message_len;
        while message.len() < MAX_FRAMES {
            let (flags, body) = self.frame(allowance).await?;
            if flags & COMMAND != 0 {
                self.answer_command(&body).await?;
                continue;
            }
            allowance -= body.len() as u64;
            message.push(body);
            if flags & MORE == 0 {
                return Ok(message);
            }
        }
        Err(invalid("a message has too many frames"))
    }

    /// Reads and discards whatever has arrived. Unlike `receive`, it is safe to cancel.
    pub(super) async fn skip_input(&mut self) -> io::Result<()> {
        match self.stream.read(&mut [0; 256]).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    /// A client with heartbeats on hangs up unless its pings are answered.
    async fn answer_command(&mut self, command: &[u8]) -> io::Result<()> {
        let Some([_, _, context @ ..]) = command.strip_prefix(b"\x04PING") else { return Ok(()) };
        let mut pong = Vec::new();
        encode(&mut pong, COMMAND, &[b"\x04PONG", context].concat());
        self.stream.write_all(&pong).await
    }

    async fn frame(&mut self, max_len: u64) -> io::Result<(u8, Vec<u8>)> {
        let flags = self.stream.read_u8().await?;
        let len = match flags & LONG {
            0 => self.stream.read_u8().await?.into(),
            _ => self.stream.read_u64().await?,
        };
        if len > max_len {
            return Err(invalid("a message is too large"));
        }
        let mut body = Vec::new();
        if (&mut self.stream).take(len).read_to_end(&mut body).await? as u64 != len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok((flags, body))
    }
}

fn encode(out: &mut Vec<u8>, flags: u8, body: &[u8]) {
    if let Ok(len) = u8::try_from(body.len()) {
        out.extend([flags, len]);
    } else {
        out.push(flags | LONG);
        out.extend((body.len() as u64).to_be_bytes());
    }
    out.extend(body);
}
